# The rooms of src/: a file includes only what stands beside or below it, and
# only buffer.h knows the bits of a buffer descriptor.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Test::More;

# From the top down, as in docs/design.md.  A name is a folder, or a pair of a
# C file and its header.
my @floors = (
	[qw(clocksweep_batch hooks)], [qw(scans views)], [qw(report)], [qw(advisor)], [qw(sweep)],
	[qw(numa)], [qw(clock settings)], [qw(hook_api policy)], [qw(buffer)],
	[qw(compat)]);
my %depth = map {
	my $depth = $_;
	map { $_ => $depth } @{ $floors[$depth] }
} 0 .. $#floors;

sub depth_of { my ($file) = @_; return $depth{ $file =~ s{[/.].*}{}r } }

# A file's code, without comments.
sub code_of { my ($file) = @_; return slurp_file($file) =~ s{/\*.*?\*/}{}gsr }

my @files = map { s{^src/}{}r } glob 'src/{,*/}*.[ch]';
my %ours = map { $_ => 1 } @files;
is(join(' ', grep { !defined depth_of($_) } @files), '', 'each file has its place')
  or die "add them to $0";

my (@upwards, @relative);
for my $file (@files)
{
	my $folder = $file =~ s{[^/]*$}{}r;

	for my $header (code_of("src/$file") =~ /^\s*#\s*include\s*["<](.*)[">]/gm)
	{
		push @relative, "$file includes $header"
		  if $folder && -e "src/$folder$header";
		push @upwards, "$file includes $header"
		  if $ours{$header} && depth_of($header) < depth_of($file);
	}
}
is(join("\n", @relative), '', 'headers are named by their path from src/');
is(join("\n", @upwards), '', 'no file includes one that stands above it');

my $bits = qr/\b(?:BM_(?!MAX_USAGE_COUNT)\w+|BUF_[A-Z_]+|\w*[Ll]ockBufHdr\w*)|\bbuf\w*->(?:state|tag)\b/;
is( join(' ',
		grep { code_of($_) =~ $bits }
		  glob 'src/{,*/}*.[ch] t/include/*.h t/modules/*/*.[ch] bench/*/*.[ch]'),
	'src/buffer.h t/include/headers.h',
	"one file of the library, and one of the tests, know a descriptor's bits");

done_testing();
