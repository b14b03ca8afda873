package cli

// TryNoFixes makes check try a fix only where --fix-time is given.
func TryNoFixes() { defaultFixTime = 0 }
