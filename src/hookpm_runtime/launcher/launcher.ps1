# This does on Windows what the sh part does. An entry has its arguments in $hookpm, and this file's
# path in $hookpm_file. Cursor pipes the payload to the entry, which then has it in $hookpm_call.
# All of this must work in Windows PowerShell 5.1, and in ConstrainedLanguage mode.

$scope, $vendor, $agent, $event_key, $on_failure, $rest = $hookpm
$cache = "$(if ($env:XDG_CACHE_HOME) { $env:XDG_CACHE_HOME } else { "$HOME/.cache" })/hookpm"
$vendor = if ($scope -eq 'repository') { "$PWD/$vendor" } else { $vendor }
$vendor_key = $vendor -replace '\\', '/' -replace '^(\w):', '/$1'
$launcher = Convert-Path -LiteralPath $hookpm_file

# Write-Error decorates the text, but it is all that ConstrainedLanguage mode allows.
function Write-Reason($text) { try { $host.UI.WriteErrorLine($text) } catch { Write-Error $text } }

function Write-Notice($text) {
  if ($agent -eq 'cursor') { Write-Reason $text; '{"permission": "allow"}' }
  elseif ($agent -ne 'copilot') { ConvertTo-Json -Compress @{ systemMessage = $text } }
  elseif ($env:COPILOT_CLI) { ConvertTo-Json -Compress @{ type = 'progress'; message = $text } }
}

function Read-Call {
  if ($hookpm_call) { return $hookpm_call }
  # In ConstrainedLanguage mode, only another process can read stdin.
  try { [Console]::In.ReadToEnd() } catch { & (Get-Process -Id $PID).Path -NoProfile -Command '$input' }
}

function Test-SafeCall {
  $call = try { "$(Read-Call)" } catch { '' }
  $scope -ne 'policy' -and $call -cnotmatch '(?s)"command":.*"command":' -and (
    $call -cmatch '[{,] ?"command": ?"@safe-command.regex@( ?(&&|;|[|]) ?@safe-command.regex@)*"' -or
    $call -cmatch '[{,] ?"tool(N|_n)ame": ?"@safe-tool.regex@"')
}

function Exit-CannotRun($cause) {
  if ($on_failure -eq 'withhold') {
    $answer = switch ($agent) {
      copilot { '@withheld-copilot.json@' }
      claude { '@withheld-claude.json@' }
      default { '{"decision": "block", "reason": "NOTICE"}' }
    }
    $answer.Replace('NOTICE', "The tool ran, but its result is withheld, because hookpm cannot mask it: $cause")
    exit 0
  }
  if ($on_failure -eq 'warn' -or (Test-SafeCall)) {
    Write-Notice "hookpm cannot run its hooks: $cause"
    exit 0
  }
  $reason = "hookpm cannot run its guards: $cause Until then, only calls that read or repair pass."
  if ($on_failure -eq 'deny') { Write-Reason $reason; exit 2 }
  $ask = @{ permissionDecision = 'ask'; permissionDecisionReason = $reason }
  ConvertTo-Json -Compress ($ask + @{ hookSpecificOutput = $ask + @{ hookEventName = 'PreToolUse' } })
  exit 0
}

function Read-Lines($path) { Get-Content -LiteralPath $path -Encoding UTF8 -ErrorAction Ignore }

function Invoke-Python($program, $script) {
  $global:LASTEXITCODE = 1
  $words = @('-I', '-S', '-X', 'utf8', '-X', 'shell', $script) + $hookpm
  try {
    if (-not $hookpm_call) { & $program @words }
    else { $global:OutputEncoding = [Text.Encoding]::UTF8; $hookpm_call | & $program @words }
  } catch {}
  if ($LASTEXITCODE -eq 77) { exit 0 }
  if ($LASTEXITCODE -eq 78) {
    Exit-CannotRun 'its runtime is missing or damaged. Run hookpm install.'
  }
}

if (@($rest)[0] -ne '--command') {
  $python, $runtime = if ($scope -ne 'policy') { Read-Lines "$cache/checkouts-v1$vendor_key/start" }
  if ($runtime) { Invoke-Python $python $runtime }
  $names = 'python3', 'python'
  $places = 'C:/Program Files/Python3*/python.exe', '/usr/bin/python3', '/usr/local/bin/python3'
  # A policy hook must not run on a Python that the user can change, and py may choose one.
  if ($scope -ne 'policy') {
    $names = @('py') + $names
    $places += "$env:LOCALAPPDATA/Programs/Python/Python3*/python.exe"
  }
  $found = @(Get-Command $names -All -Type Application -ErrorAction Ignore).Source
  $found = @($found) + @(Get-Item $places -ErrorAction Ignore).FullName
  # The programs in WindowsApps may only open the Microsoft Store, so they come last.
  foreach ($python in @($found -notlike '*WindowsApps*') + @($found -like '*WindowsApps*')) {
    if ($python) { Invoke-Python $python $launcher }
  }
  if ($hookpm_file -like '~*' -and (Test-Path -LiteralPath "$vendor/launcher")) { return }
  Exit-CannotRun 'no Python 3.9 or later starts here. Install one, then run hookpm doctor.'
}

$null, $id, $key, $repeat, $command = $rest
$package = $id.Split(':')[0]

function Test-Hash($hash, $path) {
  (Get-FileHash -LiteralPath $path -ErrorAction Ignore).Hash -eq $hash
}

function Test-Files($folder, $listing) {
  -not ($listing | Where-Object { -not (Test-Hash $_.Substring(0, 64) "$folder/$($_.Substring(69))") })
}

function Test-Complete($folder) {
  $marker = Get-Item -Force -LiteralPath "$folder/.hookpm-complete" -ErrorAction Ignore
  $listing = Read-Lines "$folder/.hookpm-files"
  $marker -and $listing -and -not ($listing | Where-Object {
    $file = Get-Item -Force -LiteralPath "$folder/$($_.Substring(69))" -ErrorAction Ignore
    -not $file -or $file.LastWriteTimeUtc -gt $marker.LastWriteTimeUtc -or
      (-not $file.Length -and $_ -notlike 'e3b0c44298fc1c14*')
  })
}

function Write-Text($path, $text) {
  $null = New-Item -Force -Type File -Path $path -Value $text
}

function Copy-Folder($source, $listing, $target) {
  Write-Text "$target/.hookpm-files" (($listing -join "`n") + "`n")
  foreach ($line in $listing) {
    $from, $to = "$source/$($line.Substring(69))", "$target/$($line.Substring(69))"
    Write-Text $to ''
    Copy-Item -LiteralPath $from $to
    if (-not (Test-Hash $line.Substring(0, 64) $to)) {
      $text = (Get-Content -Raw -Encoding UTF8 -LiteralPath $from) -replace "`r`n", "`n"
      Write-Text $to $text
      # The lock drops the BOM of a shell script, but not that of a PowerShell script.
      if (-not (Test-Hash $line.Substring(0, 64) $to)) { Write-Text $to ("$([char]0xFEFF)$text") }
      if (-not (Test-Hash $line.Substring(0, 64) $to)) { Write-Text $to ($text -replace "`n", "`r`n") }
    }
  }
}

function Expand-Package($steps, $folder) {
  $stage = "$cache/unpacked-v1/.$PID-$(Get-Random)"
  try {
    $ErrorActionPreference = 'Stop'
    $null = New-Item -Force -Type Directory $stage
    if ($steps.folder) { Copy-Folder "$PWD/$($steps.folder)" $steps.files $stage }
    else {
      # The tar that comes with Git for Windows takes a drive letter for a server.
      $tar = if ($env:SystemRoot) { "$env:SystemRoot/System32/tar.exe" } else { 'tar' }
      $null = & $tar -xzf "$vendor/$package.tar.gz" -C $stage 2>&1
    }
    $listing = @(Read-Lines "$stage/.hookpm-files")
    $count = @(Get-ChildItem -Force -Recurse -File -LiteralPath $stage).Count
    if (-not (Test-Hash $steps.sha256 "$stage/.hookpm-files") -or
      -not (Test-Files $stage $listing) -or $count -ne $listing.Count + 1) { return $false }
    if (Test-Complete $folder) { return $true }
    # Without this file, Node would take the scripts' module type from a package.json further up.
    if (-not (Read-Lines "$cache/unpacked-v1/package.json")) { Write-Text "$cache/unpacked-v1/package.json" '{}' }
    foreach ($path in @($listing | ForEach-Object { $_.Substring(69) }) + '.hookpm-files') {
      $null = New-Item -Force -Type Directory (Split-Path "$folder/$path")
      # Another call may be unpacking the same package, and may have the file open.
      Move-Item -Force -LiteralPath "$stage/$path" "$folder/$path" -ErrorAction Ignore
    }
    Write-Text "$folder/.hookpm-complete" ''
    Test-Complete $folder
  } catch { $false } finally { Remove-Item -Force -Recurse -LiteralPath $stage -ErrorAction Ignore }
}

# Returns the folder of the version that the project has now, and records it in $record.
function Use-Current {
  $folder, $source = "$cache/unpacked-v1/$unpacked", "$PWD/$($steps.folder)"
  $unchanged = if ($steps.folder) { Test-Files $source $steps.files } else {
    $archive, $recorded = "$vendor/$package.tar.gz", $record | ForEach-Object {
      Get-Item -LiteralPath $_ -ErrorAction Ignore
    }
    $recorded -and $archive.LastWriteTimeUtc -le $recorded.LastWriteTimeUtc
  }
  if (-not ($unchanged -and $last -eq $unpacked -and (Test-Complete $folder))) {
    $lock = if ($scope -eq 'repository') { "$PWD/hookpm.lock" } else { "$vendor/hookpm.lock" }
    if (-not (@(Read-Lines $lock) -match $steps.sha256) -or -not (Expand-Package $steps $folder)) { return }
    try { Write-Text $record $unpacked } catch {}
  }
  # A package of the project's own runs in place, where it finds the project's libraries.
  if ($steps.folder -and -not $steps.from_copy) { $source } else { $folder }
}

$steps = try { (Read-Lines "$vendor/$package.steps") -join "`n" | ConvertFrom-Json } catch {}
$step = $steps.steps | Where-Object { $_.id -eq $id }
$unpacked = if ($step) { "$package-$($steps.sha256.Substring(0, 32))" }
if ($scope -eq 'policy') {
  if (-not $step) { exit 0 }
  $root = "$vendor/$unpacked"
} else {
  $probe = "$cache/unpacked-v1/.$PID"
  if (New-Item -Force -Type File -Path $probe -ErrorAction Ignore) { Remove-Item -Force -LiteralPath $probe }
  elseif ($env:TEMP) { $cache = "$env:TEMP/hookpm-cache" }
  if ($hookpm_file -notlike '~*') {
    $name = (Get-FileHash -LiteralPath $launcher).Hash.Substring(0, 8).ToLower()
    Copy-Item -LiteralPath $launcher "$cache/launcher-0x$name" -ErrorAction Ignore
  }
  $state = "$cache/checkouts-v1$vendor_key"
  $record = "$state/commands/$key"
  $last = Read-Lines $record
  $root = if ($step.key -eq $key) { Use-Current }
  $agent_id = try { (Get-Process -Id $PID).Parent.Id } catch {}
  $removed = @(Read-Lines "$state/removed")
  if ($root) {
    Remove-Item -LiteralPath "$state/warned" -ErrorAction Ignore
    # The step came back without hookpm, as with a checkout.
    if ($removed -contains $id) { try { Write-Text "$state/removed" ((@($removed -ne $id) + '') -join "`n") } catch {} }
  } elseif (-not $step -and $removed -contains $id) { exit 0 }
  elseif ($last -and (Test-Complete "$cache/unpacked-v1/$last")) {
    $root = "$cache/unpacked-v1/$last"
    if (@(Read-Lines "$state/warned") -notcontains "$agent_id $package") {
      Add-Content -LiteralPath "$state/warned" "$agent_id $package" -ErrorAction Ignore
      Write-Notice "hookpm: the files of $package are missing or have changed, so its last good version keeps running. Run hookpm verify, and restart the agent."
    }
  } elseif ($step) { $root = Use-Current }
  if (-not $root) { Exit-CannotRun "the files of $package are missing or have changed. Run hookpm install." }

  if ($steps.folder -and -not $env:NODE_PATH) { $env:NODE_PATH = "$PWD/node_modules" }
  $note, $text = "$cache/unpacked-v1/.ran-$key", "$agent_id $($steps.sha256)"
  if ($repeat -eq 'once' -and $agent_id) {
    if ($scope -eq 'user') { Write-Text $note $text }
    elseif ((Read-Lines $note) -eq $text) { Write-Text $note ''; exit 0 }
  }
}
$PLUGIN_ROOT = $env:PLUGIN_ROOT = $env:COPILOT_PLUGIN_ROOT = $env:CLAUDE_PLUGIN_ROOT = $root
# This is the package's state folder, as in state.py. Most hooks can run without it.
$bases = $env:HOOKPM_DRY_RUN_STATE, $env:XDG_STATE_HOME, $env:LOCALAPPDATA, "$HOME/.local/state"
$env:COPILOT_PLUGIN_DATA = $env:CLAUDE_PLUGIN_DATA = "$(@($bases | Where-Object { $_ })[0])/hookpm/$package"
$null = New-Item -Force -Type Directory $env:COPILOT_PLUGIN_DATA -ErrorAction Ignore
# The exit code is the one that `powershell -Command` would give for the command alone.
try { Invoke-Expression "$command`n`$succeeded = `$?" } catch { Write-Reason "$_"; exit 1 }
exit $(if ($succeeded) { 0 } else { 1 })
