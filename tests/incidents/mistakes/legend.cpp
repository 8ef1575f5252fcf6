// Linked into two libraries, as a static library often is.
#include <cstdlib>
#include <string>
#include <vector>

std::vector<std::string> legend{"a name that is too long to lie inside its string"};

extern "C" int legend_size()
{
    return legend.size();
}

#if VERSION == 2
static int *volatile colours;

struct Printer {
    ~Printer()
    {
        if (std::getenv("PRINT_LEGEND"))
            std::exit(*colours);
    }
} printer;
#endif
