// The peers in C. run.py compiles this once for each float type T, with NAME(x) for the entry
// points and MATH(x) for libm's names.

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ROW 256
#define SIDE 128
#define ENTRY(name) void NAME(name)(size_t n, void *const *arrays)
#define ARRAY(type, name, at) type *restrict name = arrays[at]
#define EACH _Pragma("omp simd") for (size_t i = 0; i < n; i++)

#define FUNCTION(name, call) \
    ENTRY(name) { ARRAY(T, x, 0); ARRAY(T, y, 1); ARRAY(T, out, 2); (void)y; EACH out[i] = call; }
#define UNARY(name, c) FUNCTION(name, MATH(c)(x[i]))
#define BINARY(name, c) FUNCTION(name, MATH(c)(x[i], y[i]))

UNARY(exp, exp) UNARY(exp2, exp2) UNARY(exp_m1, expm1) UNARY(ln, log) UNARY(log2, log2)
UNARY(log10, log10) UNARY(ln_1p, log1p) BINARY(powf, pow) UNARY(cbrt, cbrt) BINARY(hypot, hypot)
UNARY(sin, sin) UNARY(cos, cos) UNARY(tan, tan) UNARY(asin, asin) UNARY(acos, acos)
UNARY(atan, atan) BINARY(atan2, atan2) UNARY(sinh, sinh) UNARY(cosh, cosh) UNARY(tanh, tanh)
UNARY(asinh, asinh) UNARY(acosh, acosh) UNARY(atanh, atanh) UNARY(erf, erf) UNARY(erfc, erfc)
UNARY(ln_gamma, lgamma)

ENTRY(haversine) {
    ARRAY(T, lat1, 0); ARRAY(T, lon1, 1); ARRAY(T, lat2, 2); ARRAY(T, lon2, 3); ARRAY(T, out, 4);
    EACH {
        T north = MATH(sin)((lat2[i] - lat1[i]) / 2), east = MATH(sin)((lon2[i] - lon1[i]) / 2);
        T square = north * north + MATH(cos)(lat1[i]) * MATH(cos)(lat2[i]) * east * east;
        out[i] = 12742 * MATH(asin)(MATH(sqrt)(square));
    }
}

static inline T normal_cdf(T x) { return MATH(erfc)(x * (T)-M_SQRT1_2) / 2; }

// With the derivatives as a textbook gives them.
ENTRY(black_scholes) {
    ARRAY(T, spot, 0); ARRAY(T, strike, 1); ARRAY(T, years, 2); ARRAY(T, vol, 3);
    ARRAY(T, price, 4); ARRAY(T, delta, 5); ARRAY(T, vega, 6);
    EACH {
        T root = MATH(sqrt)(years[i]), spread = vol[i] * root;
        T d = MATH(log)(spot[i] / strike[i]) / spread + spread / 2, high = normal_cdf(d);
        price[i] = spot[i] * high - strike[i] * normal_cdf(d - spread);
        delta[i] = high;
        vega[i] = spot[i] * root * (T)0.3989422804014327 * MATH(exp)(-d * d / 2);
    }
}

ENTRY(gelu) {
    ARRAY(T, x, 0); ARRAY(T, out, 1);
    EACH out[i] = x[i] / 2 * (1 + MATH(erf)(x[i] * (T)M_SQRT1_2));
}

ENTRY(student_t) {
    ARRAY(T, x, 0); ARRAY(T, df, 1); ARRAY(T, out, 2);
    EACH {
        T half = (df[i] + 1) / 2;
        out[i] = MATH(lgamma)(half) - MATH(lgamma)(df[i] / 2) - MATH(log)(df[i] * (T)M_PI) / 2
            - half * MATH(log1p)(x[i] * x[i] / df[i]);
    }
}

ENTRY(softmax) {
    for (size_t row = 0; row < n; row += ROW) {
        const T *restrict x = (T *)arrays[0] + row;
        T *restrict out = (T *)arrays[1] + row, top = x[0], total = 0;
        for (int i = 0; i < ROW; i++) top = x[i] > top ? x[i] : top;
#pragma omp simd reduction(+ : total)
        for (int i = 0; i < ROW; i++) total += out[i] = MATH(exp)(x[i] - top);
        for (int i = 0; i < ROW; i++) out[i] /= total;
    }
}

ENTRY(layer_norm) {
    ARRAY(T, gain, 1); ARRAY(T, bias, 2);
    for (size_t row = 0; row < n; row += ROW) {
        const T *restrict x = (T *)arrays[0] + row;
        T *restrict out = (T *)arrays[3] + row, mean = 0, squares = 0;
        for (int i = 0; i < ROW; i++) mean += x[i];
        mean /= ROW;
        for (int i = 0; i < ROW; i++) squares += (x[i] - mean) * (x[i] - mean);
        T scale = 1 / MATH(sqrt)(squares / ROW + (T)1e-5);
#pragma omp simd
        for (int i = 0; i < ROW; i++) out[i] = (x[i] - mean) * scale * gain[i] + bias[i];
    }
}

// -ffast-math drops `isnan`, so this looks at the bits.
static inline int is_number(T x) {
    BITS bits, infinity = sizeof(T) == 4 ? 0x7f800000 : (BITS)0x7ff0000000000000;
    memcpy(&bits, &x, sizeof x);
    return (bits & (BITS)-1 >> 1) <= infinity;
}

ENTRY(nan_moments) {
    ARRAY(T, x, 0); ARRAY(T, out, 1);
    T sum = 0, count = 0, squares = 0;
    for (size_t i = 0; i < n; i++) {
        T value = x[i];
        sum += is_number(value) ? value : 0;
        count += is_number(value) ? 1 : 0;
    }
    out[0] = sum / count;
    for (size_t i = 0; i < n; i++) {
        T value = x[i];
        squares += is_number(value) ? (value - out[0]) * (value - out[0]) : 0;
    }
    out[1] = squares / count;
}

ENTRY(sparse_dot) {
    ARRAY(T, x, 0); ARRAY(uint32_t, columns, 1); ARRAY(T, w, 2); ARRAY(T, out, 3);
    T sum = 0;
    for (size_t i = 0; i < n; i++) sum += x[i] * w[columns[i]];
    out[0] = sum;
}

#define STENCIL(suffix, P, result) \
    void run_stencil_##suffix(size_t n, void *const *arrays) { \
        ARRAY(P, x, 0); ARRAY(float, taps, 1); ARRAY(P, out, 2); \
        for (size_t i = 0; i < n / SIDE; i++) _Pragma("omp simd") for (size_t j = 0; j < SIDE; j++) { \
            float sum = 0; \
            for (int a = 0; a < 3; a++) for (int b = 0; b < 3; b++) \
                sum += taps[3 * a + b] * x[(i + a) * (SIDE + 2) + j + b]; \
            out[i * SIDE + j] = result; \
        } \
    }

#ifdef WITH_IMAGES
STENCIL(u8, uint8_t, fminf(fmaxf(sum, 0), 255))
STENCIL(u16, uint16_t, fminf(fmaxf(sum, 0), 65535))
STENCIL(f32, float, sum)

// Calls an entry point of any side, so that no call from Python is timed.
void repeat(void (*entry)(size_t, void *const *), size_t n, void *const *arrays, size_t count) {
    while (count--) entry(n, arrays);
}
#endif
