module driver

go 1.19

require raa v0.0.0

replace raa => ../../../node/go
