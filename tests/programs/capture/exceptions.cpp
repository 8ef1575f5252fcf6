// Exceptions of every shape, which nothing catches.
#include <exception>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "scenario.h"

namespace shop
{

struct Literal : std::exception {
    const char *what() const noexcept override
    {
        return "the shelf is empty";
    }
};

struct Member : std::exception {
    int code = 7;
    std::string text = "no such article in the catalogue";
    const char *what() const noexcept override
    {
        return text.c_str();
    }
};

struct Tag {
    int value = 0;
};

struct Mixed : std::runtime_error, Tag {
    using std::runtime_error::runtime_error;
};

} // namespace shop

static FRAME void standard()
{
    throw std::out_of_range("index 5");
}

static FRAME void literal()
{
    throw shop::Literal();
}

static FRAME void member()
{
    throw shop::Member();
}

static FRAME void mixed()
{
    throw shop::Mixed("two bases");
}

static FRAME void text()
{
    throw "plain text";
}

static FRAME void number()
{
    throw 42;
}

static FRAME void rethrown()
{
    std::rethrow_exception(std::make_exception_ptr(std::runtime_error("from a future")));
}

static FRAME void in_thread()
{
    std::thread(standard).join();
}

static FRAME void through_noexcept() noexcept
{
    standard();
}

static FRAME void abort_while_caught()
{
    try {
        standard();
    } catch (const std::exception &) {
        abort();
    }
}

PLAY(SCENARIO(standard), SCENARIO(literal), SCENARIO(member), SCENARIO(mixed), SCENARIO(text),
     SCENARIO(number), SCENARIO(rethrown), SCENARIO(in_thread), SCENARIO(through_noexcept),
     SCENARIO(abort_while_caught))
