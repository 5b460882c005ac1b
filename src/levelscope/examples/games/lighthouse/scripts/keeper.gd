extends Node
## What the player carries. It is emptied as each level begins.

var oil := 0
