def t(c): print(c)
