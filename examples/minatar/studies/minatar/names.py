"""The words that the figure and the table show."""

GAMES = {
    "asterix": "Asterix",
    "breakout": "Breakout",
    "freeway": "Freeway",
    "seaquest": "Seaquest",
    "space_invaders": "Space Invaders",
}
ARMS = {
    "swift_sarsa": "Swift-Sarsa",
    "swift_sarsa_dqn_exploration": "Swift-Sarsa, DQN's exploration",
    "true_online_sarsa": "True Online Sarsa(λ)",
    "swift_sarsa_raw": "Swift-Sarsa, raw screen",
}
