<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-kymo">
    <comment>Kymo capture</comment>
    <icon name="kymo"/>
    <glob pattern="*.kymo"/>
    <magic>
      <match type="string" offset="0" value="\x89KYMO\r\n\x1a"/>
    </magic>
  </mime-type>
</mime-info>
