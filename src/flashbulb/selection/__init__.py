"""What is worth keeping. Everything here is a pure function of its inputs."""
