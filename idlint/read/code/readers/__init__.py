"""A module for each framework. It imports little until it has seen a sign of that framework."""
