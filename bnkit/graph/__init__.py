"""Typed nodes and edges, their JSON, and their drawing."""
