from swiftgq.style import panels


def means(table):
    figure, ((axes,),) = panels(1, 1, width=6, height=2)
    axes.plot(table["cell"], table["score"], marker="o")
    axes.set_ylabel("Score")
    return figure
