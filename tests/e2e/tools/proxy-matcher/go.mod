module proxy-matcher

go 1.27.0
