// SLEEF's functions, at 3.5 ulp where it has that level. run.py defines T, NAME(x), the vector
// type V, its LOAD and STORE, and SLEEF(x, level).

#include <immintrin.h>
#include <sleef.h>

#define FUNCTION(name, call) \
    void NAME(name)(size_t n, T *const *arrays) { \
        T *x = arrays[0], *y = arrays[1], *out = arrays[2]; \
        (void)y; \
        for (size_t i = 0; i < n; i += sizeof(V) / sizeof(T)) STORE(out + i, call); \
    }
#define UNARY(name, c, level) FUNCTION(name, SLEEF(c, level)(LOAD(x + i)))
#define BINARY(name, c, level) FUNCTION(name, SLEEF(c, level)(LOAD(x + i), LOAD(y + i)))

UNARY(exp, exp, u10) UNARY(exp2, exp2, u35) UNARY(exp_m1, expm1, u10) UNARY(ln, log, u35)
UNARY(log2, log2, u35) UNARY(log10, log10, u10) UNARY(ln_1p, log1p, u10) BINARY(powf, pow, u10)
UNARY(cbrt, cbrt, u35) BINARY(hypot, hypot, u35) UNARY(sin, sin, u35) UNARY(cos, cos, u35)
UNARY(tan, tan, u35) UNARY(asin, asin, u35) UNARY(acos, acos, u35) UNARY(atan, atan, u35)
BINARY(atan2, atan2, u35) UNARY(sinh, sinh, u35) UNARY(cosh, cosh, u35) UNARY(tanh, tanh, u35)
UNARY(asinh, asinh, u10) UNARY(acosh, acosh, u10) UNARY(atanh, atanh, u10) UNARY(erf, erf, u10)
UNARY(erfc, erfc, u15) UNARY(ln_gamma, lgamma, u10)
