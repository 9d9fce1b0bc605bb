"""The world: floor, movement and energy rules, zones, orders, dispatch and the SimPy processes."""
