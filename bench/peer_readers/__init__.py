"""The readers that Spile is compared with. They run in the environment of env/peers.yml."""
