module snowmint

go 1.22
