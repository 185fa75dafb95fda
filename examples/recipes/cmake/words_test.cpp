#include "words.h"

#include <gtest/gtest.h>
#include <heapsake-gtest.h>

TEST(Split, SkipsRepeatedSpaces)
{
    EXPECT_EQ(split("to be  or").size(), 3U);
}

TEST(Join, PutsOneSpaceBetweenWords)
{
    EXPECT_EQ(join({"that", "is", "the", "question"}), "that is the question");
}

TEST(Counter, FindsTheMostFrequentWord)
{
    Counter counter;
    counter.add("to be or not to see");
    EXPECT_EQ(counter.top(), "to");
}

TEST(CounterDeathTest, NeedsAWord)
{
    EXPECT_DEATH((void)Counter().top(), "");
}
