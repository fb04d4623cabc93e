<?php
// PHP runs this before every script. In PHPUnit it adds a log and the selection, and removes "stop on failure".
call_user_func(function () {
    $folder = getenv('GLOVEBOX_RESULTS');
    $words = isset($_SERVER['argv']) ? $_SERVER['argv'] : [];
    if (!$folder || !$words || !preg_match('~(^|/)phpunit(-[\d.]+)?(\.phar)?$~', $words[0])) {
        return;
    }
    if (preg_grep('~^(--version|--help|-h|--list-.*|--log-teamcity.*)$~', $words)) {
        return;
    }
    putenv('GLOVEBOX_RESULTS');
    unset($_ENV['GLOVEBOX_RESULTS'], $_SERVER['GLOVEBOX_RESULTS']);
    $words = array_values(preg_grep('~^--stop-on-~', $words, PREG_GREP_INVERT));

    // Removes an option from $words, and returns its value.
    $take = function (array $names) use (&$words) {
        foreach ($words as $index => $word) {
            $parts = explode('=', $word, 2);
            if (in_array($parts[0], $names, true)) {
                $taken = array_splice($words, $index, count($parts) === 2 ? 1 : 2);
                return count($parts) === 2 ? $parts[1] : end($taken);
            }
        }
        return null;
    };

    $added = ['--log-teamcity', tempnam($folder, 'phpunit-')];
    if (is_file("$folder/phpunit.select")) {
        $take(['--filter']);
        array_push($added, '--filter', file_get_contents("$folder/phpunit.select"));
    }

    // No flag overrides stopOnFailure, so use a copy of the file. Its paths are relative, so it stays beside it.
    $given = $take(['-c', '--configuration']);
    $names = ['phpunit.xml', 'phpunit.dist.xml', 'phpunit.xml.dist'];
    $places = array_map(function ($name) use ($given) { return ($given ?: '.') . "/$name"; }, $names);
    $file = current(array_filter(array_merge([(string) $given], $places), 'is_file'));
    $text = $file ? preg_replace('~\bstopOn\w+\s*=\s*(["\'])true\1~', '', file_get_contents($file), -1, $count) : '';
    if ($file && $count && !in_array('--no-configuration', $words, true) && is_writable(dirname($file))) {
        $given = realpath(dirname($file)) . '/.glovebox-phpunit-' . getmypid() . '.xml';
        file_put_contents($given, $text);
        register_shutdown_function('unlink', $given);
    }
    if ($given) {
        array_push($added, '--configuration', $given);
    }

    array_splice($words, 1, 0, $added);
    $GLOBALS['argv'] = $_SERVER['argv'] = $words;
    $GLOBALS['argc'] = $_SERVER['argc'] = count($words);
});
