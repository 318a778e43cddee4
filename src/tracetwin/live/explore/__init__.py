"""Questioning a live application, from the exchanges of a recording and not from a model of it.

What the recording says:    guide, from endpoints, entities, references, batches, drafts and names
The way to the application: session, within limits and safety; runs starts and ends one
Making a call:              binding, with inventing and relative; reading; writing, with claiming
Asking one question:        trials, with casting and readback
What is asked:              crawl, members (variations, unsent, thresholds), lists, states, deletes, settings,
                            replay, guesses, choices, introspection, and walks; explorer puts them in order,
                            and lessons says which suit the learner
What was found:             findings, shrinking
Other runs:                 asking, for a script of questions; sample, for a figure
"""
