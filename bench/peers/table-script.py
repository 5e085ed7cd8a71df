#!/usr/bin/env python3
"""The usual topology script: reads the table in TOPOLOGY_TABLE, and prints a rack for each argument."""
import os
import sys

with open(os.environ["TOPOLOGY_TABLE"]) as table:
    racks = dict(line.split() for line in table)
print(" ".join(racks.get(host, "/default-rack") for host in sys.argv[1:]))
