# The name of a figure, or of a study.
for target, figures in plan.targets.items():

    rule:
        name:
            target
        input:
            plan.target_files(figures),
            pages,
        localrule: True


# Any other name gets a suggestion.
rule unknown_target:
    input:
        lambda wildcards: plan.refuse(wildcards.target),
    output:
        "{target}",
    wildcard_constraints:
        target=plan.unknown_pattern(),
