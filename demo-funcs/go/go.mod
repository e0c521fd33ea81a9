module demofuncs

go 1.21
