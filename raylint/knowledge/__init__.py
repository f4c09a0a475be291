"""Facts about Ray and the GPU frameworks, as data."""
