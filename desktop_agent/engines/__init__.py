"""Where code runs: Docker, Podman or bubblewrap behind one contract, and the kernel's client."""
