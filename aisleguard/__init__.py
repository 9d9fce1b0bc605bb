"""Safety-supervised warehouse routing: simulate, learn, supervise, evaluate, report."""
