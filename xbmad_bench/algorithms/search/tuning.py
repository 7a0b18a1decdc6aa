"""Every number of the search that was found by trial. docs/search.md says on which matrices.

Work is in operations of about a nanosecond. A pair of whole numbers is odds: so many times in so
many. The moves' shares of the work stand in their tables, in each walk's `moves.py`.
"""

# Budgets
WORK_PER_EFFORT = 10**6
CELLS_PER_EFFORT = 100  # times k, for the default
LEAST_EFFORT, MOST_EFFORT = 15, 700
SWEEPS = 12  # the most, if that is more
EDGES_PER_EFFORT, SPARSE_EFFORTS = 200, (700, 2500)  # the most on a sparse problem
CALL_WORK = 100_000  # what Python spends around one walk
SECONDS_PER_FACTOR_CELL = 2e-10  # to write the result
SECONDS_PER_EDGE = 1e-7  # to rebuild an exact cover

# Large problems, which are searched on a sample of their cells
LARGE_WORDS = 2**18  # 16 million cells
LONG_WORDS = 512
SAMPLE_ONES = 400  # in a typical line
LEAST_SAMPLE_WORDS = 32
SAMPLE_WORK = 10**8
MERGED_WORDS, MERGING_GAIN = 2**21, 4

# Shares of the work
START_SHARE, WANDER_SHARE, REFINE_SHARE = 0.08, 0.6, 0.2
SHALLOW_COST = 100  # per factor; with less, any walk crosses the basins
PROGRESS = 0.999  # a smaller gain is polish within one basin

# Starts
START_STEPS = 8  # per factor
START_LOYALTY, RESTART_LOYALTY = 0.7, 0.9  # the chance of the kind of start that did best
RESTART_CHANCE, RESTART_TURNS = 0.9, 10  # half of that chance is reached at this turn
RESTART_FAILURES = 2
BACKWARD_REACH = 8  # times k
ELIMINATION_WORDS = 2**28  # nothing can interrupt it, so it has to be short
HASTY_WORK, HASTY_STEPS = 2 * 10**8, 4  # going backward, per rank
PATIENT_STEPS = 1500  # in all

# The pool, and annealing from it
POOL_SIZE = 8
PARENT_BIAS, EARLY_PARENT_BIAS = 2, 20
EXTRA_FACTORS = 4  # added to k where steps are counted per factor
ANNEAL_STEPS, DOUBLING_TURNS = 120, 20
FIRST_WALK_WORK, WALK_SHARE = 10**8, 0.3  # a walk may take the greater: that, or this of all so far
#: Powers of ten, times the cost per factor, by whether it is XOR. OR has fewer free moves.
HEAT_EXPONENTS = {True: (-1.8, -0.95), False: (-1.5, -0.8)}
LEAST_HEAT = 0.3  # enough to take on a single error even when few are left
HEAT_KEPT, HEAT_KEPT_TURNS = 0.7, 15  # late walks keep this share; half of it at this turn
COOL_EXPONENTS, COOL_STEPS = (0.7, 2.5), 1 / 4  # the cool walk after a hot one

# Wandering and refining
WANDER_STEPS, WANDER_EXPONENTS = 15, (-1.7, -1.2)
FACTORS_PER_SPARE = 8
NEAR = 0.15  # times the cost per factor
REFINE_STEPS, REFINE_EXPONENTS = 30, (-2.3, -1.2)
REFINE_PARENTS, REFINE_BIAS = 4, 4
REFINE_MOVES_CHANCE = 0.7
COOLER, COLD = 0.4, 0.5  # the ratio from one heat to the next, and where it ends

# Melting
MELTABLE_COST, MELT_AFTER = 1000, 7 * 10**8  # the least cost per factor, and work done
FIRST_MELT_SHARE, MELT_SHARES, MELT_REWARD = 0.25, (0.02, 0.97), 3
MELT_PENALTIES = {True: 0.97, False: 0.5}  # by whether its share has risen
SAME_BASIN = 0.01  # times the cost per factor
MELT_BIAS, MELT_STEPS, MOST_MELTED_SPARES = 2, 4, 3
MELT_WORK_EXPONENTS, MELT_WORK = (7.9, 8.5), 2  # of a turn; per factor and word of a sweep
MELT_STRENGTHS, LAST_MELT = (0.7, 1.3), 0.7
SETTLE_CHANCE, SETTLING_STRENGTH = 0.15, 0.5  # for a gentler melt of a new best
MELT_CELL_HEAT = 1.1
MELT_LINE_COOLING, MELT_CELL_COOLING = 0.35, 0.45  # the last heat over the first

# Moves of the dense walk
SPARE_SLOTS = 2  # the factors that a move may hold beyond the rank
REWARD = 8  # times the work of a decoding move that gained: it usually can again
SECOND_FACTOR = (1, 4)
SECOND_NUDGE = (3, 8)
EARLY_POLISH = (1, 4)  # before factors are added or dropped
PLAIN_DROP = (1, 3)  # over GF(2), with no change of basis first
LIGHTEN_NOT_PIVOT = (1, 3)
UNEARTH_BASES = (1, 4)  # else members
REPLACE_UNEARTHED = (5, 8)
SEED_MEMBERS = (1, 6)  # else a basis
DEAR_ZEROS, FORCED_RECRUITS = 4, 3
SEED_KINDS = 5  # one is within a factor, one within another line, and the rest are whole
OVERLAPPER = (1, 4)  # else a neighbour
NEIGHBOUR_TRIES = 3
UNSETTLED_FACTORS = 4
PROBES = 16
LINE_RIVALS, CELL_RIVALS = 6, 5  # up to two to this power
FACTOR_RIVALS, FACTORS_PER_RIVAL = 4, 4
TABU_TURNS, MOST_TABU_TURNS = 4, 200  # per factor, and in all
HOPE = 3  # polishing goes on while this many rounds like the last would reach the limit
NEAR_MISS = 8  # a move within the cost per factor, divided by this, gets a second chance
RESCUE_SWAPS = 2
TIDY_ROUNDS = 3

# Which walk gets the work
SMALL_WORDS, EDGES_PER_WORD = 2**15, 3  # a problem is sparse if it has more words, and fewer edges
ALWAYS_LISTED_EDGES, MOST_LISTED_EDGES = 2**20, 2**23
SPARSE_SHARES = {True: 0.1, False: 0.85}  # on other problems, by whether it is XOR
LEAST_SPARSE_SHARE = 0.03  # while it is not close to the best
CLOSE, CLOSE_PER_FACTOR = 1.03, 0.1
SWEEPS_AHEAD = 300
SPARSE_ALONE, STUCK_SPARSE_SHARE = 5 * 10**9, 0.5  # on a sparse problem: its work, then its share
DENSE_SWEEP = 5 * 10**6  # beyond this, the dense walk neither joins it nor tidies its result
XBMAD_WORK = 0.6  # per factor and word
SIFTING_WORK, CROSSING_WORK = 30, 20  # with its transpose: per factor and line, and per word
MOST_XBMAD_WORK, XBMAD_SHARE = 1.5 * 10**9, 0.25  # by default if sparse, and of a given budget

# Turns of the sparse walk
FIRST_SPARSE_WORK, SLICE_WORK = 10**6, 60  # and per edge
LONGER = 1.3
OUTLOOK_TURNS, FILLING_HOPE = 3, 0.5  # the second of what the last factors gained, for the rest
TRAILING_SHARE, STUCK_TRAILING_SHARE = 0.1, 1
SPARSE_FAILURES, SIMPLER_CHANCE = 2, 0.8
SQUEEZED_COST, SQUEEZING_WORK = 1, 3 * 10**7  # the first per factor
SCOUT_GAIN = 0.2  # of the cost over GF(2), per turn
SPARSE_HEAT_EXPONENTS, SPARSE_HEAT = (-2.3, -0.8), 0.6

# Moves of the sparse walk
SMALL_GRAPH = 2**15  # edges
BLIND, BLIND_NARROWINGS = (1, 2), 3  # narrowings of a seed that need not gain
NARROWING_FAILURES = 2
PIVOT_NOISE = (24, 8)  # a pivot's gain is multiplied by the first, plus up to the second
WIDEN = (1, 2)
NEIGHBOUR_EDGES = 6
MENDERS = 2
DROP_OVERLAPPED = (1, 4)

# Exact covers
NEARLY_EXACT, COVER_AFTER = 0.02, 2 * 10**7  # the share of the ones missed, and the work done
COVER_PATIENCE = 4  # times the work done
MOST_COVERED_EDGES = 2**24
EDGES_PER_COVER_EFFORT, COVER_EFFORTS = 50, (100, 4000)
REDUCING_WORK, LISTING_WORK = 2000, 100  # per edge
GREEDY_ROOM = 2  # times the lines
FIRST_CLOSING_WORK, ISOLATING_SHARE = 3 * 10**6, 0.3
PROGRAMME_ONES, PROGRAMME_SETS, PROGRAMME_NODES = 200, 2000, 100
