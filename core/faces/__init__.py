"""From pixels to descriptors: photos, detection, quality and the methods."""
