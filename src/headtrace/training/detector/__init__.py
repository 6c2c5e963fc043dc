"""Training the face detector on scenes put together from renders, photos and clutter."""
