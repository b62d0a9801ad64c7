"""Pure statistics: scores in, estimates out."""
