"""One module for each command, holding the public function of that name."""
