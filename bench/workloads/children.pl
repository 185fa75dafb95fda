# usage: children.pl KEYS CHILDREN
# Each child inherits the whole hash, and then becomes another program.
my ($keys, $children) = @ARGV;
my %index = map { ("key$_" => "value$_") } 1 .. $keys;
system "true" for 1 .. $children;
