"""Operations that explain the history: formulas, lists, reads and writes."""
