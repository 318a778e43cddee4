"""Questioning a live application, from the exchanges of a recording and not from a model of it.

What the recording says:    guide, from endpoints, entities, drafts and names
The way to the application: session, within limits and safety; runs starts and ends one
Making a call:              binding, inventing, and trials, which reads a write back
What is asked:              crawl, members (variations, unsent, thresholds), lists, states, settings,
                            guesses, introspection, and walks; explorer puts them in order
What was found:             findings, shrinking
Other runs:                 asking, for a script of questions; sample, for a figure
"""
