ARENA = """\
xxxxxxxxxxxxxxxxxx
x....f.......m..fx
x.m......r.......x
x....p.....xx....x
x..r....m..xx..f.x
x.f..............x
x......m.......0.x
xxxxxxxxxxxxxxxxxx
"""

TWO_ROOMS = """\
xxxxxxxxxx______xxxxxxxxxx
x........x______x........x
x........x______x........x
x........xxxxxxxx........x
x.p...............m...0..x
x........................x
x........xxxxxxxx........x
x........x______x..m.r...x
x........x______x.......fx
xxxxxxxxxx______xxxxxxxxxx
"""
