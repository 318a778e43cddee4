"""From captures to a model: types, history, rules, and the operations that the gate then judges."""
