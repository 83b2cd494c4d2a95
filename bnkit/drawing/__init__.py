"""The parts that pictures are made of."""
