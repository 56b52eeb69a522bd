"""The rules that the studies' claims share."""
