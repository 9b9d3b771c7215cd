"""From a reply in text to sound: preparing the words, and choosing who says them."""
