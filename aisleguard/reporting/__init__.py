"""What reports need from the simulator and from run folders."""
