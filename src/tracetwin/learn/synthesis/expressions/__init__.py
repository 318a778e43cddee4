"""Proposers: functions from a question to candidate expressions. `explain.py` picks the cheapest.

A proposer may guess freely, since every candidate is tested on every example. It yields its likeliest first.
"""
