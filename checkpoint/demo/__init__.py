"""`checkpoint demo`: every stage on a throwaway site."""
