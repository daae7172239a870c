"""The experiments of Bychkov, Merkulova and Zhabska (2023), over many splits and with intervals."""
