"""Black-box worlds: real tools or back ends that can only be reset, called and scored."""
