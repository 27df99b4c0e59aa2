"""Turns a right write into wrong ones of each kind, by changing the call or what came before it.

Where a change adds words, right writes get harmless words of the same sort, or the words alone would give it away.
"""
