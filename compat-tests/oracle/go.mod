module oracle

go 1.26

require demofuncs v0.0.0

replace demofuncs => ../../demo-funcs/go
