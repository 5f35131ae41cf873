module raa

go 1.19
