// The loops that diverge. run.py compiles this for each float type T and each target.

#define ENTRY(name) export void NAME(name)(uniform size_t n, uniform T *uniform arrays[])

ENTRY(mandelbrot) {
    uniform T *uniform res = arrays[0], *uniform ims = arrays[1];
    uniform int *uniform out = (uniform int *uniform)arrays[2];
    foreach (i = 0 ... (uniform int)n) {
        T re = res[i], im = ims[i], x = 0, y = 0;
        int steps = 0;
        while (steps < 256 && x * x + y * y <= 4) {
            T next = x * x - y * y + re;
            unmasked { y = 2 * x * y + im; x = next; }
            steps++;
        }
        out[i] = steps;
    }
}

static inline T normal(T x, T &density) {
    T t = 1 / (1 + 0.2316419 * abs(x));
    density = 0.39894228 * exp(-0.5 * x * x);
    T sum = 0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429)));
    T tail = density * t * sum;
    return x < 0 ? tail : 1 - tail;
}

ENTRY(implied_vol) {
    foreach (i = 0 ... (uniform int)n) {
        T price = arrays[0][i], spot = arrays[1][i], strike = arrays[2][i];
        T root = sqrt(arrays[3][i]), moneyness = log(spot / strike), density, other;
        T vol = sqrt(2 * abs(moneyness) + 0.01) / root;
        for (uniform int turn = 0; turn < 30; turn++) {
            T spread = vol * root;
            T d = moneyness / spread + 0.5 * spread;
            T excess = spot * normal(d, density) - strike * normal(d - spread, other) - price;
            if (abs(excess) < 1e-3) break;
            vol -= excess / (spot * density * root);
        }
        arrays[4][i] = vol;
    }
}
