module overhead

go 1.26
