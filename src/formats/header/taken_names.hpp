#pragma once

// Names that a namespace at global scope cannot have. Each list has a space around every word.

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace kinglet::detail {

inline constexpr std::string_view cpp_words =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
    "char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue decltype default delete do double dynamic_cast else enum explicit export "
    "extern false float for friend goto if inline int long mutable namespace new noexcept not "
    "not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "return short signed sizeof static static_assert static_cast struct switch template this "
    "thread_local throw true try typedef typeid typename union unsigned using virtual void "
    "volatile wchar_t while xor xor_eq kinglet linux main std unix xsimd ";

// Each also exists with a suffix for its precision.
inline constexpr std::string_view c_math_functions =
    " acos acosh asin asinh atan atan2 atanh cabs cacos cacosh canonicalize carg casin casinh "
    "catan catanh cbrt ccos ccosh ceil cexp cimag clog clog10 conj copysign cos cosh cpow cproj "
    "creal csin csinh csqrt ctan ctanh drem erf erfc exp exp10 exp2 expm1 fabs fadd fdim fdiv "
    "finite floor fma fmax fmaximum fmaxmag fmin fminimum fminmag fmod fmul frexp fromfp fsqrt "
    "fsub gamma hypot ilogb isinf isnan j0 j1 jn ldexp lgamma llogb llrint llround log log10 "
    "log1p log2 logb lrint lround modf nan nearbyint nextafter nextdown nexttoward nextup pow "
    "remainder remquo rint round roundeven scalb scalbln scalbn significand sin sincos sinh sqrt "
    "tan tanh tgamma totalorder trunc y0 y1 yn ";

// From standard C, and what POSIX and GNU add to the same headers.
inline constexpr std::string_view c_library_names =
    " BUFSIZ CHAR_BIT DBL_MAX EDOM EINVAL EOF ERANGE EXIT_FAILURE EXIT_SUCCESS FILE FLT_MAX "
    "HUGE_VAL INFINITY INT_MAX INT_MIN MAXFLOAT M_E M_PI NAN NULL RAND_MAX SIZE_MAX SNAN WEOF "
    "abort abs access acct alarm aligned_alloc alloca asctime asprintf at_quick_exit atexit atof "
    "atoi atol atoll basename bcmp bcopy brk bsearch btowc bzero calloc chdir chown chroot "
    "clearenv clearerr clock clock_gettime clone close confstr crypt ctermid ctime daemon "
    "daylight difftime div dprintf drand48 dup dup2 ecvt environ errno execl execle execlp execv "
    "execve execvp exit fclose fcvt fd_set fdopen feclearexcept fegetenv fegetround feof ferror "
    "fesetenv fesetround fetestexcept fflush ffs fgetc fgetpos fgets fileno fopen fork "
    "fpclassify fprintf fputc fputs fread free freopen fscanf fseek fsetpos fsync ftell fwide "
    "fwrite gcvt getc getchar getcwd getdate getdelim getenv getline getopt getpid gets gettext "
    "getuid getw gmtime gsignal index initstate isalnum isalpha isascii isatty isblank iscntrl "
    "isdigit isfinite isgraph islower isnormal isprint ispunct isspace isupper isxdigit "
    "itimerspec jmp_buf kill labs lconv ldiv link llabs lldiv localeconv localtime lockf longjmp "
    "lrand48 lseek malloc mblen mbstowcs mbtowc memccpy memchr memcmp memcpy memmem memmove "
    "memset mkdtemp mkstemp mktemp mktime nanosleep nice obstack on_exit optarg opterr optind "
    "optopt pause pclose perror pipe popen pread printf profil pselect psignal putc putchar "
    "putenv puts putw pwrite qsort quick_exit raise rand random random_data read readlink "
    "realloc realpath remove rename revoke rewind rindex rmdir rpmatch sbrk scanf seed48 select "
    "setbuf setenv setjmp setlocale setstate setvbuf sigaction sigevent signal signbit signgam "
    "sigval sleep snprintf sprintf srand srandom sscanf ssignal stderr stdin stdout stpcpy "
    "strcasecmp strcat strchr strcmp strcoll strcpy strcspn strdup strerror strftime strlen "
    "strncat strncmp strncpy strndup strnlen strpbrk strptime strrchr strsep strspn strstr "
    "strtod strtof strtok strtol strtold strtoll strtoul strtoull strxfrm swab symlink sync "
    "syscall sysconf system tempnam time timegm timespec timeval timex timezone tm tmpfile "
    "tmpnam toascii tolower toupper truncate ttyname tzname tzset u_char u_int u_long u_short "
    "uint ulong ungetc unlink unsetenv unshare ushort usleep va_list valloc vfork vfprintf "
    "vprintf vsnprintf vsprintf wcscat wcscmp wcscpy wcslen wcstombs wctob wctomb wctrans wctype "
    "wprintf write wscanf ";

inline bool is_among(std::string_view words, std::string_view name) {
  return words.find(' ' + std::string(name) + ' ') != std::string_view::npos;
}

inline bool is_c_library_name(std::string_view name) {
  constexpr auto suffixes =
      std::to_array<std::string_view>({"", "f", "l", "f32", "f64", "f128", "f32x", "f64x"});
  const auto is_math_function = [&](std::string_view suffix) {
    return name.ends_with(suffix) &&
           is_among(c_math_functions, name.substr(0, name.size() - suffix.size()));
  };
  // POSIX keeps every name that ends in _t for types.
  return name.ends_with("_t") || is_among(c_library_names, name) ||
         std::ranges::any_of(suffixes, is_math_function);
}

}  // namespace kinglet::detail
