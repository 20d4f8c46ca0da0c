"""The torch modules and their inputs."""
