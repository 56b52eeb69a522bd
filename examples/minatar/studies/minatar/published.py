"""Young and Tian's final returns, after 5 million frames (arXiv:1903.03176).

They are read by eye from img/learning_curves.gif in github.com/kenjyoung/MinAtar.
"""

DQN = {"asterix": 17, "breakout": 10, "freeway": 50, "seaquest": 20, "space_invaders": 44}
ACTOR_CRITIC = {  # AC(λ), at λ = 0.8
    "asterix": 19,
    "breakout": 17.5,
    "freeway": 47,
    "seaquest": 15,
    "space_invaders": 185,
}
